<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="tiles" tilewidth="16" tileheight="16" tilecount="9" columns="3">
 <image source="tiles.png" width="48" height="48"/>
 <tile id="2" type="water">
  <animation>
   <frame tileid="2" duration="400"/>
   <frame tileid="3" duration="400"/>
  </animation>
 </tile>
 <tile id="4" type="wall">
  <objectgroup draworder="index" id="2">
   <object id="1" x="0" y="0" width="16" height="16"/>
  </objectgroup>
 </tile>
 <tile id="6" type="bush">
  <objectgroup draworder="index" id="2">
   <object id="1" x="1" y="1" width="14" height="13">
    <ellipse/>
   </object>
  </objectgroup>
 </tile>
</tileset>
