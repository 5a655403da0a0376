<!-- Mothlight: the Moth Queen has stolen the village's flame, and morning will not come without it. -->
<game title="Mothlight" size="320 180" pixel_art="true" background="#1a1426" start="title">
  <language name="en" label="English"/>
  <language name="ja" label="日本語" file="mothlight/ja.po" font="built-in, mothlight/font/mplus.fnt"/>

  <include file="mothlight/effects.xml"/>
  <include file="mothlight/foes.xml"/>
  <include file="mothlight/story.xml"/>
  <include file="mothlight/menus.xml"/>
  <include file="mothlight/tests.xml"/>

  <axis name="across" label="Walk" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="down" label="Walk" negative="up w" positive="down s" pad="lefty dpady"/>
  <control name="sword" label="Sword" keys="j x" pad="x" repeat="0.1" delay="0.1"/>
  <control name="roll" label="Roll" keys="k z" pad="b"/>
  <control name="eat" label="Eat" keys="q c" pad="leftshoulder"/>
  <control name="bag" label="Bag" keys="i v" pad="y"/>

  <var name="items" file="mothlight/items.csv" key="id" translate="name about"/>
  <var name="bag" value="{['berry'] + [''] * 11}"/>
  <var name="weapon" value="sword"/>
  <var name="charm" value=""/>
  <var name="coins" value="10"/>
  <var name="health" value="8"/>  <!-- in half hearts -->

  <layer name="ground"/>
  <layer name="main" sort="y"/>
  <layer name="air" lit="false"/>
  <layer name="markers" camera="chart"/>
  <group name="hero"/>
  <group name="foes" ignores="hero"/>

  <!-- The hero. -->

  <template name="hero">
    <var name="facing" value="90"/><var name="view" value="down"/>
    <sprite image="mothlight/art/hero.aseprite" anchor="0.5 0.75"/><animation clip="idle_down"/>
    <collider circle="5" group="hero"/><topdown speed="80"/>
    <light color="#ffe0b0" radius="90" intensity="0.7" shadows="false"/>
    <entity extends="marker"><shape fill="#fff6e0"/></entity>

    <state name="free">
      <on event="tick">
        <go x="{axis('across')}" y="{axis('down')}" speed="{80 + (game.items[game.charm].speed if game.charm else 0)}"/>
        <let name="walking" to="axis('across') != 0 or axis('down') != 0"/>
        <if that="walking">
          <set name="self.facing" to="round(atan2(axis('down'), axis('across')) / 45) * 45"/>
          <set name="self.view" to="'down' if self.facing == 90 else 'up' if self.facing == -90 else 'side'"/>
          <set name="self.flip_x" to="abs(self.facing) gt 90"/>
        </if>
        <set name="self.animation.clip" to="('walk_' if walking else 'idle_') + self.view"/>
      </on>
      <on event="press" control="sword"><become state="swing"/></on>
      <on event="press" control="roll"><become state="roll"/></on>
    </state>
    <state name="swing">
      <on event="enter">
        <set name="self.animation.clip" to="'swing_' + self.view"/><play sound="swish"/>
        <spawn extends="slash" x="{self.x}" y="{self.y - 3}" angle="{self.facing}"/>
        <go/><wait seconds="0.2"/><become state="free"/>
      </on>
    </state>
    <state name="roll">
      <on event="enter">
        <play sound="tumble"/><burst particles="dust" count="6"/>
        <go x="{cos(self.facing)}" y="{sin(self.facing)}" speed="160"/><wait seconds="0.32"/><become state="free"/>
      </on>
    </state>
    <state name="cheer"><on event="enter"><go/></on></state>
    <state name="fallen">
      <on event="enter"><go/><music fade="0.3"/><play sound="fall"/><wait seconds="1"/><push scene="defeat" transition="dissolve"/></on>
    </state>

    <!-- A tick rule does not start again while it waits, so the hero is safe for as long as she blinks. -->
    <on event="tick" if="self.state in ['free', 'swing'] and not dialogue and within(self.x, self.y, 3, 'harmful')">
      <let name="foe" to="within(self.x, self.y, 3, 'harmful')[0]"/>
      <add name="game.health" by="-max(1, foe.damage - (game.items[game.charm].guard if game.charm else 0))"/>
      <play sound="ouch"/><recoil away="{direction(foe, self)}" shake="5"/>
      <become state="fallen" if="game.health le 0"/>
      <tween name="self.sprite.opacity" to="0.2" seconds="0.07" pingpong="true" times="8" wait="true" if="game.health gt 0"/>
    </on>
    <on event="press" control="eat">
      <let name="food" to="[item for item in game.bag if item and game.items[item].heals]"/>
      <use_item at="{index(game.bag, food[0])}" if="food"/>
    </on>
  </template>

  <template name="slash" layer="air">
    <var name="power" value="{game.items[game.weapon].attack if game.weapon else 1}"/>
    <sprite image="mothlight/art/slash.aseprite" swap="{'#4fb4d8=#d8403f #a5ecec=#f28a3a #c9d3e0=#ffd15c' if game.weapon == 'blade' else ''}"/>
    <animation/><lifetime seconds="0.2"/>
    <collider sensor="true" points="-2,-8 6,-21 18,-16 24,0 18,16 6,21 -2,8"/>
  </template>

  <!-- Steers anything that has a <topdown>. With no arguments, it stops. -->
  <routine name="go">
    <var name="x" value="0"/><var name="y" value="0"/><var name="speed" value="80"/>
    <change><topdown move_x="{x}" move_y="{y}" speed="{speed}"/></change>
  </routine>

  <!-- What a blow feels like: a flash, sparks, knockback, and the room's hit-stop and shake. -->
  <routine name="recoil">
    <var name="away" type="number"/><var name="shake" value="2"/><var name="push" value="320"/>
    <set name="self.sprite.silhouette" to="'white'"/><tween name="self.sprite.silhouette" to="'none'" seconds="0.2" ease="in"/>
    <burst particles="sparks" count="10" angle="{away}" layer="air"/>
    <if that="push"><set name="self.vx" to="cos(away) * push"/><set name="self.vy" to="sin(away) * push"/></if>
    <emit event="impact"><var name="shake" value="{shake}"/></emit>
  </routine>

  <!-- Things in the maps. Each is chosen by its class in Tiled. -->

  <template name="marker" layer="markers"><shape box="16 16" fill="#d8403f"/></template>
  <template name="door">
    <var name="room" type="text"/><collider sensor="true"/>
    <on event="collide" with="hero" if="game.health gt 0">
      <goto scene="{self.room}" with="hero" at="from_{scene.name}" transition="fade" seconds="0.4"/><save/>
    </on>
  </template>

  <template name="glow">
    <light color="#ffb860" radius="72" shadows="false"/>
    <on event="start"><tween name="self.light.intensity" by="-0.12" seconds="{random(0.15, 0.3)}" pingpong="true" loop="true"/></on>
  </template>
  <template name="lamp" extends="glow"><sprite emissive="true"/></template>
  <template name="window" extends="glow"><light radius="44"/></template>
  <template name="glowcap"><sprite emissive="true"/><light color="#4fb4d8" radius="40" shadows="false"/></template>
  <template name="flame" extends="glow">
    <sprite image="mothlight/art/flame.aseprite" anchor="0.5 1" emissive="true"/><animation/>
    <light radius="150" intensity="1.4" shadows="true" depth="40"/><emitter particles="embers" rate="5" box="6 6"/>
  </template>
  <template name="brazier">
    <collider/>
    <on event="collide" with="slash" if="not self.children"><emit event="kindle" target="self"/></on>
    <on event="kindle"><spawn extends="flame" parent="self" y="-8"/><play sound="kindle"/><burst particles="embers" count="20"/></on>
  </template>

  <template name="breakable">
    <var name="color" type="text"/><collider/>
    <on event="collide" with="slash">
      <burst particles="scraps" count="14" y="{self.y - 6}" tint="{self.color}"/><play sound="snip"/>
      <spawn extends="{choice(['coin', 'coin', 'heart'])}" x="{self.x}" y="{self.y - 5}" if="random() lt 0.6"/>
      <destroy/>
    </on>
  </template>
  <template name="bush" extends="breakable"><var name="color" value="#6fb25a"/></template>
  <template name="pot" extends="breakable"><var name="color" value="#d9a066"/></template>

  <!-- Loot scatters, and then flies to the hero once she is near. -->
  <template name="loot">
    <sprite image="mothlight/art/bits.aseprite" emissive="true"/>
    <on event="start">
      <tween name="self.x" by="random(-12, 12)" seconds="0.35" ease="out"/><tween name="self.y" by="random(-10, 10)" seconds="0.35" ease="out_bounce" wait="true"/>
      <wait until="distance(self, hero) lt 56 and (game.health lt 8 or not matches(self, 'heart'))"/><change><follow target="hero" speed="170"/></change>
      <wait until="distance(self, hero) lt 6"/><destroy/>
    </on>
  </template>
  <template name="coin" extends="loot"><animation clip="coin"/><on event="destroy"><add name="game.coins" by="1"/><play sound="coin"/></on></template>
  <template name="heart" extends="loot"><animation clip="heart"/><on event="destroy"><heal by="2"/></on></template>
  <routine name="heal"><var name="by" type="number"/><set name="game.health" to="min(game.health + by, 8)"/><play sound="heal"/></routine>

  <!-- The rooms. Each is kept as it was left, and has a hero of its own, whom the one that travels replaces. -->

  <scene name="room" keep="true" ambient="#8088c8">
    <var name="title" value="" type="markup"/><var name="song" value="wild"/>
    <var name="map_width" value="320"/><var name="map_height" value="180"/>
    <entity name="view"><camera follow="hero" smoothing="0.12" bounds="0 0 {scene.map_width} {scene.map_height}"/><vignette color="#1a1426" amount="0.4"/></entity>
    <entity name="status" extends="hearts_and_coins"/>
    <on event="start"><arrive/></on>
    <on event="resume" if="event.scene in ['village', 'shop', 'wood', 'mere', 'crypt', 'lair']"><arrive/></on>
    <on event="loaded"><set name="game.health" to="8"/></on>
    <on event="press" control="bag" if="game.health gt 0"><open_menu menu="bag"/></on>
    <on event="resume"><set name="status.visible" to="true"/></on>
    <on event="impact">
      <set name="view.camera.shake" to="event.shake"/>
      <set name="scene.time_scale" to="0"/><wait seconds="{0.03 + event.shake * 0.015}"/><set name="scene.time_scale" to="1"/>
    </on>
  </scene>
  <routine name="arrive"><music sound="{scene.song}"/><destroy target="banner"/><spawn extends="banner"/></routine>
  <scene name="outdoors" extends="room">
    <entity layer="air" x="320" y="200"><emitter particles="fireflies" box="700 450" rate="14" warm="true"/></entity>
    <entity extends="minimap"/>
  </scene>

  <scene name="village" extends="outdoors">
    <level file="mothlight/maps/village.tmx"/><var name="title" value="Tallow"/><var name="song" value="lullaby"/>
    <on event="start"><prologue/></on>
  </scene>
  <scene name="shop" extends="room" ambient="#c8a8a0">
    <level file="mothlight/maps/shop.tmx"/><var name="title" value="Bufo's Stores"/><var name="song" value="lullaby"/>
  </scene>
  <scene name="wood" extends="outdoors"><level file="mothlight/maps/wood.tmx"/><var name="title" value="Hushwood"/></scene>
  <scene name="mere" extends="outdoors" ambient="#8078c0"><level file="mothlight/maps/mere.tmx"/><var name="title" value="Moonmere"/></scene>
  <scene name="crypt" extends="room" ambient="#585080">
    <level file="mothlight/maps/crypt.tmx"/><var name="title" value="The Cold Halls"/><var name="song" value="echoes"/>
    <entity extends="minimap"/>
    <on when="count('flame') == 3"><wait seconds="0.6"/><emit event="open" target="gate"/></on>
  </scene>
  <scene name="lair" extends="room" ambient="#9080b8">
    <level file="mothlight/maps/lair.tmx"/><var name="title" value="The Cocoon"/><var name="song" value="echoes"/>
    <on event="start"><emit event="kindle" target="brazier"/></on>
    <entity layer="air" x="168" y="120"><emitter particles="fireflies" box="320 180" rate="8" tint="#e08ad0" warm="true"/></entity>
  </scene>
</game>
