<!-- Tiles: ground with automatic edges, slopes, a ladder, coins, and bricks that break from below. -->
<game title="Tiles" size="320 192" pixel_art="true" background="#9cd4f0">
  <axis name="run" negative="left a" positive="right d" pad="leftx"/>
  <axis name="climb" negative="up w" positive="down s" pad="lefty"/>
  <control name="jump" keys="space" pad="a"/>
  <layer name="sky" parallax="0.4"/>
  <layer name="main"/>
  <particles name="rubble" life="0.6" speed="40 120" gravity="0 500" size="3" color="#cc6a50"/>

  <tileset name="meadow" image="parts/tiles.png" size="16">
    <tile id="0" name="ground" solid="true" edges="12x4" joins="slope"/>
    <tile id="48" name="slope" points="0,16 16,0 16,16"/>
    <tile id="49" name="plank" box="0 0 16 4" oneway="true"/>
    <tile id="50" name="ladder" ladder="true" oneway="true"/>
    <tile id="51" name="brick" solid="true"/>
    <tile id="52" name="spikes" box="1 10 14 6" solid="false"/>
    <tile id="54" name="water" frames="54-57"/>
    <tile id="60" name="coin" frames="60-63" durations="0.3 0.1 0.1 0.1"/>
  </tileset>

  <scene name="meadow" gravity="0 700">
    <var name="coins" value="0"/>
    <entity layer="sky" x="16" y="4">
      <tiles tileset="meadow" legend="(=67 -=68 )=69" opacity="0.8" art="
        .....(-)..........(-)......
        ...........................
        (-)..........(-)........(-)"/>
    </entity>
    <entity name="map">
      <tiles tileset="meadow"
             legend="#=ground /=slope \=slope+flip_x _=plank H=ladder B=brick ^=spikes ~=water w=58
                     o=coin *=53 (=64 -=65 )=66" art="
        ........................................
        ........................................
        ...............o.o......................
        ..........*(-)..............ooo.........
        .........H#####__......................#
        ...o.o...H.###..........*..............#
        ...BBB...H.............###..___...(-)*.#
        .........H..............#........H######
        .........H..../##\..o............H...###
        (-).*....H.../####\......^^..*...H.oo.##
        ###################~~~~#################
        ###################wwww#################"/>
    </entity>

    <entity name="hero" x="56" y="154">
      <sprite image="parts/tiles.png" grid="16 16" frame="59" anchor="0.5 0.625"/>
      <collider box="8 12"/>
      <platformer move="run" climb="climb" jump="jump" speed="90" climb_speed="60" jump_height="44" step="3"/>
      <camera smoothing="0.2" bounds="0 0 640 192"/>
      <on event="collide" if="event.tile.name == 'brick' and event.ny gt 0">
        <set_tile at="{event.tile}" tile="none"/>
        <burst particles="rubble" count="14" x="{event.tile.x}" y="{event.tile.y}"/>
      </on>
      <on event="tick">
        <each of="{touched_tiles('coin')}" as="coin">
          <set_tile at="{coin}" tile="none"/>
          <add name="scene.coins" by="1"/>
        </each>
      </on>
      <on when="touches_tile('spikes') or self.y gt 220 or self.x lt 0"><goto scene="meadow"/></on>
    </entity>
    <entity layer="hud" x="6" y="10"><text value="Coins: {scene.coins}" size="10" align="left" fill="#2a1e30"/></entity>
  </scene>

  <test name="a brick breaks from below">
    <press control="jump"/>
    <wait seconds="1"/>
    <expect that="tile_in(map, 3, 6).name == '' and tile_in(map, 4, 6).name == 'brick'"/>
  </test>
</game>
